#pragma once

namespace elastic::interpose {

/// NVTX finds its tool through the environment. This names us there, if a report or rules could use what it tells and
/// no profiler is named already. Before `main`.
void offer_to_nvtx();

}  // namespace elastic::interpose
