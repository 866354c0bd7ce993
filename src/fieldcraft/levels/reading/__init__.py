"""This package holds the steps that all file formats share.

A reader parses a `SourceFile` into a `ParsedMap` of features. `classification` decides which of those are walls, floor
and so on, by way of `naming`, `paint` and `floor_check`. `assembly` unites them into a `Level`.
"""
