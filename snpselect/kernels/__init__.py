"""Everything that touches numba, and the wrappers that pad and allocate for it."""
