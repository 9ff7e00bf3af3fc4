"""Tell voices apart: in each recording, and then across all of them."""
