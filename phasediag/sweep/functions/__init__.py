"""Users' own functions as studies."""
