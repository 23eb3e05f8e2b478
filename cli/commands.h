#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "fusion_model.h"
#include "rewrite/rewrite.h"
#include "support/result.h"

// The subcommands. Each returns what goes to stdout.
namespace elastic::cli {

struct Input {
  std::string path;
  std::optional<std::uint32_t> architecture;  ///< 90 for sm_90. Without one, each image's highest.
};

struct InspectRequest {
  Input input;
  bool as_json = false;
};

struct RewriteRequest {
  Input input;
  std::string kernel;
  rewrite::Variant variant;
};

struct FusionRequest {
  FusionModel model;
  double speedup = 1;
  double operations = 1;  ///< May be infinite.
  bool as_json = false;
};

Result<std::string> run_inspect(const InspectRequest& request);
Result<std::string> run_rewrite(const RewriteRequest& request);
Result<std::string> run_model_fusion(const FusionRequest& request);

}  // namespace elastic::cli
