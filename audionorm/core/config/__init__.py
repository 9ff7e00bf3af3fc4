"""Settings: what they are, and how typed values become a checked `Config`.

`schema` declares every setting, and `names` the long lists of choices. `yaml_text` reads a file or a
flag, `convert` finds the setting that each key names, and `values` gives each value its type. `layers`
puts the values of several origins together, and `checks` refuses those that contradict each other.
"""
