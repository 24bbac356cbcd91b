#!/usr/bin/env bash
# Redraws the pictures in this folder, or those that are named. `make figures` runs it.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(dirname "$(dirname "$here")")
mkdir -p "$root/figures"
cd "$root/figures"

draw() {  # a config, and options of `plot`
    phasediag sweep "$root/configs/$1.yaml"
    phasediag plot "$1.h5" -o "$name.png" "${@:2}"
}

[ $# -gt 0 ] || set -- $(basename -s .png "$here"/*.png)
for name; do
    case $name in
        alpha_g) draw fig6 --show alpha_g ;;
        hardness) draw fig6 --at sigma=0.5 ;;
        denoising) draw denoising --show denoising_mse ;;
        voronoi-means) draw voronoi-means --show to_voronoi_means --show to_centers ;;
        log-k) draw log-k --show tradeoff ;;
        binary-perceptron) draw binary-perceptron --ylim 0.75,1.01 ;;
        curve) phasediag curve --rho 1.1 --sigma 0.5 -o curve.png ;;
        mnist) PYTHONPATH="$root" python -m benchmarks.mnist ;;
        *) draw "$name" ;;
    esac
    # At the size of a page, in 256 colours.
    python -c 'import sys; from PIL import Image
image = Image.open(sys.argv[1]).convert("RGB").reduce(2)
image.quantize(256, Image.Quantize.MEDIANCUT).save(sys.argv[2], optimize=True)' \
        "$name.png" "$here/$name.png"
done
