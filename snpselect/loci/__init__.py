"""The locus types, and the features that learners take from any of them."""
