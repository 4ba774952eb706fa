"""Renders a plot with a bundled style and bundled fonts."""

import zlib

import matplotlib.pyplot as plt

plt.style.use("ggplot")
figure, axes = plt.subplots(figsize=(3, 2))
axes.plot([0, 1, 4, 9])
axes.set_title(r"Squares: $\sum x^2$")
figure.canvas.draw()
print(zlib.crc32(figure.canvas.buffer_rgba()))
