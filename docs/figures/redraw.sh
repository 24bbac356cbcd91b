#!/usr/bin/env bash
# Redraws the figures in this folder. `make figures` runs it, in about five minutes.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(dirname "$(dirname "$here")")
mkdir -p "$root/figures"
cd "$root/figures"

for name in fig6 unbalanced estimators hysteresis clustering denoising voronoi-means log-k; do
    phasediag sweep "$root/configs/$name.yaml"
done
phasediag sweep "$root/configs/scaling.yaml" \
    --set 'n=[250, 500, 1000, 2000]' --set trials=20 --set alpha.step=0.2

for name in fig6 unbalanced estimators hysteresis scaling clustering; do
    phasediag plot "$name.h5"
done
phasediag plot fig6.h5 --show alpha_g -o alpha_g.png
phasediag plot fig6.h5 --at sigma=0.5 -o hardness.png
phasediag plot denoising.h5 --show denoising_mse
phasediag plot voronoi-means.h5 --show to_voronoi_means --show to_centers
phasediag plot log-k.h5 --show tradeoff
phasediag curve --rho 1.1 --sigma 0.5 -o curve.png
PYTHONPATH="$root" python -m benchmarks.mnist

# At the size of a page, in 256 colours.
python - "$here" <<'PYTHON'
import sys
from pathlib import Path
from PIL import Image

for path in Path().glob("*.png"):
    image = Image.open(path).convert("RGB")
    image.reduce(2).quantize(256).save(Path(sys.argv[1], path.name), optimize=True)
PYTHON
