"""Adds columns to an xlsx workbook by editing its XML.

A library that loads and saves a workbook drops what it does not model: charts, pictures, and the
values of formulas. Here every part that needs no change is copied as it is.
"""
