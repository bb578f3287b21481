from tinymgm.training.teaching import cell_counts_for as learning_for

__all__ = ["learning_for"]
