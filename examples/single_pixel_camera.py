"""Recover an image from fewer measurements than pixels. Usage: single_pixel_camera.py [FOLDER]

A single-pixel camera reads one sum of all pixels at a time, each pixel times a random +1 or -1.
The image need not be sparse: it is enough that it has few shades of grey.
"""

import sys
from pathlib import Path

import numpy as np

import exactfit

SIDE, READINGS = 64, 3100
down, across = np.indices((SIDE, SIDE))
image = np.full((SIDE, SIDE), 2)  # the sky
image[np.hypot(down - 13, across - 50) < 8] = 3  # the sun
image[down > 44 + 4 * np.sin(across / 9)] = 1  # a hill
image[(down > 14 + abs(across - 21)) & (down < 29)] = 0  # a roof
image[29:48, 10:33] = 3  # a house
image[33:39, 13:19] = image[35:48, 23:29] = 0  # its window and door

masks = np.random.default_rng(0).choice([-1.0, 1.0], size=(READINGS, image.size))
readings = masks @ image.ravel()

fit = exactfit.solve(masks, readings, alphabet=[0, 1, 2, 3])
recovered = np.reshape(fit.coef, image.shape)
blurred = (np.linalg.solve(masks @ masks.T, readings) @ masks).reshape(image.shape)
print(f"{len(masks)} readings of {image.size} pixels. {fit.status}: {fit.message}")
print("Wrong pixels with exactfit:", (recovered != image).sum())
print("Wrong pixels with rounded least squares:", (blurred.round().clip(0, 3) != image).sum())
assert (recovered == image).all()

if len(sys.argv) > 1:
    from matplotlib.figure import Figure

    figure = Figure((9, 3.3), layout="constrained")
    panels = {
        f"Scene, {image.size:,} pixels": image,
        f"Least squares, {len(masks):,} readings": blurred,
        f"exactfit, {len(masks):,} readings": recovered,
    }
    for axes, (title, pixels) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        axes.imshow(pixels, cmap="gray", vmin=0, vmax=3)
        axes.set(title=title, xticks=[], yticks=[])
    figure.savefig(Path(sys.argv[1], "single_pixel_camera.png"), dpi=120)
