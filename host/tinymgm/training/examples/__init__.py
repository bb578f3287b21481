"""What a bank learns from: varied copies of the recordings, and strangers, which are motion of no class.

The later stages draw on a supply: `GestureSupply` or `WindowSupply`. Each has a `timing`, a `preset`, and:

- `typical()`: motion of the classes alone, whose quartiles become the cuts between symbols;
- `sample(count)`: some examples, for a search or a rough fit; and `everything()`, for the tables;
- `sharpen(embedding, tables)`: seeks out the strangers that most easily pass for a class, while it `sharpens`.
"""
