"""`review`: a local page on which to listen to clips, correct them and drop them."""
