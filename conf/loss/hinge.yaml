# Squared hinge, each class against the rest.
kind: loss/hinge
gives: margins
