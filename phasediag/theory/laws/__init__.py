"""A law says how the data depends on the hidden field λ."""
