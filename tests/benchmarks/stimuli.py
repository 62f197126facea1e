"""For stimuli.sh: microseconds for an image of the set `standard` in NumPy, without cues."""

import time

import numpy as np

SIDE, IMAGES = 227, 1200
random = np.random.default_rng(1)
images = np.empty((120, SIDE, SIDE), dtype=np.float32)


def draw(number, image):
    image[:] = 0
    radii = random.normal(7, 0.7, number)
    centers = np.empty((number, 2))
    for k, radius in enumerate(radii):
        reach = int(np.ceil(radius))
        while True:
            y, x = centers[k] = random.integers(reach, SIDE - reach, 2)
            if (np.hypot(*(centers[:k] - centers[k]).T) >= radii[:k] + radius + 1.5).all():
                break
        squares = np.arange(-reach, reach + 1) ** 2
        inside = squares[:, None] + squares < radius**2
        image[y - reach:y + reach + 1, x - reach:x + reach + 1][inside] = 1


began = time.perf_counter()
for index in range(IMAGES):
    draw(1 + index % 30, images[index % len(images)])
print(f"{1e6 * (time.perf_counter() - began) / IMAGES:.1f}")
