"""Speed, as ratios measured side by side. Each section is a module with a `rows()` generator."""
