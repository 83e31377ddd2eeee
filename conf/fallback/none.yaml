# Texts without links go to the model itself.
{}
