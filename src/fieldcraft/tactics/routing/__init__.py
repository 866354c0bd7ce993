"""This package finds routes under the costs of an influence map."""
