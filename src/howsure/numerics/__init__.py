"""Special functions, quadrature and search, on arrays only."""
