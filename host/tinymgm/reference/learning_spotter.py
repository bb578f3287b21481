from tinymgm.reference.carrying import lessons_of

__all__ = ["lessons_of"]
