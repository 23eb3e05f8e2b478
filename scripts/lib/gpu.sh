# shellcheck shell=bash
# What the driver says of the GPU that a program would get as device 0.

# Makes CUDA number the GPUs as nvidia-smi does.
export CUDA_DEVICE_ORDER=PCI_BUS_ID

# gpu_property NAME: empty if there is no GPU, or if the driver is too old to know the property.
gpu_property() {
  local visible=${CUDA_VISIBLE_DEVICES-0} answer
  local device=${visible%%,*}
  if [[ -z $device || $device == -* ]]; then return; fi
  # nvidia-smi cannot select a MIG instance. Its parent is taken to be like the first GPU.
  if [[ $device == MIG-* ]]; then device=0; fi
  if answer=$(nvidia-smi --id="$device" --query-gpu="$1" --format=csv,noheader 2>/dev/null); then echo "$answer"; fi
}

# The compute capability without its dot, such as 86.
gpu_architecture() { gpu_property compute_cap | tr -cd 0-9; }

# gpu_fault CUDA_VERSION: prints why programs built with that toolkit cannot run here, or nothing if they can.
gpu_fault() {
  local driver architecture oldest_driver=580
  local way_out=", or set CUDA_HOME to a CUDA 12.5 to 12.9 toolkit (driver 555 or later)"
  driver=$(gpu_property driver_version)
  architecture=$(gpu_architecture)
  if [[ $1 == 12.* ]]; then oldest_driver=555 way_out=; fi
  if [[ -z $driver ]]; then
    echo "no NVIDIA GPU was found"
  elif [[ -n $architecture ]] && ((architecture < 75)); then
    echo "the $(gpu_property name) is too old: it is sm_$architecture, and sm_75 (Turing) or later is needed"
  elif ! at_least "$driver" "$oldest_driver"; then
    echo "driver $driver is too old for CUDA $1: update it to $oldest_driver or later$way_out"
  fi
}

# The newest architecture, from sm_75 up, that both nvcc and the GPU have. Empty if there is none.
best_architecture() {
  local own
  own=$(gpu_architecture)
  "$CUDA_HOME/bin/nvcc" --list-gpu-arch | sed -n 's/^compute_\([0-9]*\)$/\1/p' | sort -n |
    awk -v own="${own:-0}" '$1 >= 75 && $1 <= own { best = $1 } END { print best }'
}
