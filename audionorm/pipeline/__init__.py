"""A run of `normalize`: discover, plan, make clips, settle the set, and publish it."""
