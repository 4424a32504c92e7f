"""Which student is this? `people` describes a row and a record, `evidence` compares two, and `matching` decides."""
