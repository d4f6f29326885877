"""Recover an image from fewer measurements than pixels. Usage: single_pixel_camera.py [FOLDER]

A single-pixel camera reads one sum of all pixels at a time, each pixel times a random +1 or -1.
The image need not be sparse: it is enough that it has four shades of grey.
"""

import sys
from pathlib import Path

import numpy as np

import exactfit

PICTURE = """
    111111111331 111100111331 111000011111 110000001111 100000000111 112222221111
    112332221101 112332221000 112222001000 112222001101 222222002202 222222222222
"""
image = np.array([[*map(int, row)] for row in PICTURE.split()])
masks = np.random.default_rng(0).choice([-1, 1], size=(96, image.size))
readings = masks @ image.ravel()

fit = exactfit.solve(masks, readings, alphabet=[0, 1, 2, 3])
recovered = np.reshape(fit.coef, image.shape)
blurred = np.linalg.lstsq(masks, readings)[0].reshape(image.shape)
print(f"{len(masks)} readings of {image.size} pixels. {fit.status}: {fit.message}")
print("Wrong pixels with exactfit:", (recovered != image).sum())
print("Wrong pixels with rounded least squares:", (blurred.round().clip(0, 3) != image).sum())
assert (recovered == image).all()

if len(sys.argv) > 1:
    from matplotlib.figure import Figure

    figure = Figure((9, 3.3), layout="constrained")
    panels = {
        f"Scene, {image.size} pixels": image,
        f"Least squares, {len(masks)} readings": blurred,
        f"exactfit, {len(masks)} readings": recovered,
    }
    for axes, (title, pixels) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        axes.imshow(pixels, cmap="gray", vmin=0, vmax=3)
        axes.set(title=title, xticks=[], yticks=[])
    figure.savefig(Path(sys.argv[1], "single_pixel_camera.png"), dpi=120)
