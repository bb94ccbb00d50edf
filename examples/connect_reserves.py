"""The currents between reserves on a generated landscape, and where restoration helps most."""

import sys
from itertools import combinations

import jax
import jax.numpy as jnp
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import LogNorm
from scipy.ndimage import gaussian_filter

import jaxnet

SIDE = 160
terrain = gaussian_filter(np.random.default_rng(3).normal(size=(SIDE, SIDE)), 5)
terrain /= terrain.std()
raster = np.where(terrain > 2, np.nan, np.exp(-terrain)).astype(np.float32)  # Peaks are impassable.
raster[:, 78:81] *= np.where(abs(np.arange(SIDE) - 110) < 3, 1, 0.01)[:, None]  # A road, a bridge.
ys, xs = np.array([[25, 135, 30, 130], [20, 30, 135, 140]])
reserves = ys * SIDE + xs

# One unit of current between each two reserves. A cell carries half of what passes its edges.
graph = jaxnet.grid_graph(raster)
pairs = list(combinations(reserves, 2))
sources = np.zeros((graph.num_nodes, len(pairs)))
for column, ends in enumerate(pairs):
    sources[ends, column] = 1, -1
voltages = jaxnet.potentials(graph, sources)
drops = abs(voltages[graph.senders] - voltages[graph.receivers]).sum(axis=1)
flows = jnp.where(graph.edge_mask, graph.weights * drops / 2, 0)
currents = jnp.zeros(graph.num_nodes).at[graph.senders].add(flows).at[graph.receivers].add(flows)


def mean_resistance(raster):
    graph = jaxnet.grid_graph(raster)
    return jaxnet.resistance_distance(graph, pairs=tuple(zip(*pairs, strict=True))).mean()


resistance, gradient = jax.value_and_grad(mean_resistance)(raster)
best = np.argsort(gradient, axis=None)[:200]
restored = raster.copy()
restored.flat[best] += 1
gain = 1 - mean_resistance(restored) / resistance
print(f"Restoring {best.size} of {raster.size:,} cells lowers the mean resistance by {gain:.0%}.")

figure, panels = plt.subplots(1, 3, figsize=(10, 3.7), layout="constrained")
layers = {
    "Conductance": (raster, "Greens", LogNorm(0.01, 10)),
    "Current between the reserves": (currents.reshape(SIDE, SIDE), "magma", LogNorm(0.01, 0.5)),
    "Gain per added conductance": (-gradient, "Blues", LogNorm(1e-5, 0.1)),
}
for panel, (title, (values, colours, scale)) in zip(panels, layers.items(), strict=True):
    shown = np.where(np.isnan(raster), np.nan, np.maximum(values, scale.vmin))
    image = panel.imshow(shown, plt.get_cmap(colours).with_extremes(bad="0.6"), scale)
    panel.scatter(xs, ys, s=90, facecolors="none", edgecolors="#CC79A7", linewidths=1.5)
    panel.set(xticks=[], yticks=[])
    figure.colorbar(image, location="bottom", shrink=0.8, label=title)
panels[2].scatter(best % SIDE, best // SIDE, s=4, color="#E69F00", linewidths=0)
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "connect_reserves.png")
