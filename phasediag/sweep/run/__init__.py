"""Computing a sweep's points on workers, from wherever it last stopped."""
