"""Removing from a picture what says where it was taken, by whom, and what its file was called.

Nothing is decoded or encoded again. So the pixels, an animation, the orientation and the colour profile stay exactly.
"""
