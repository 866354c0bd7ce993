"""This package is Field D* (Ferguson and Stentz, 2006) on triangles (Perkins, Marais, Gain and Berman, 2012).

`search` computes a cost field on the vertices, `corridor` descends it, and `smoothing` straightens the result with
`paths.funnel`. After a change, `repair` mends the field, which `incremental` keeps between the queries of a `Plan`.
"""
