"""Final classifiers, the saved model and its use on new samples."""
