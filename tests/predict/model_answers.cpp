// With no argument, prints the names of the inputs. With a model and a question, prints the tree's and the forest's
// answer to each line of inputs on stdin.

#include <iostream>
#include <map>
#include <sstream>

#include "predict/inputs.h"
#include "predict/model.h"

int main(int argc, char** argv) {
  using namespace elastic::predict;
  if (argc != 3) {
    for (const auto* names : {&kernel_input_names(), &pair_input_names()}) {
      for (const std::string& name : *names) std::cout << name << ' ';
      std::cout << '\n';
    }
    return 0;
  }
  const elastic::Result<Model> model = read_model(argv[1]);
  if (!model) {
    std::cerr << model.error().message << '\n';
    return 1;
  }
  const std::string_view question = argv[2];
  const std::map<std::string_view, std::optional<Classifier> Model::*> questions = {
      {"first_plan", &Model::first_plan},
      {"speedup", &Model::speedup},
      {"energy_delay", &Model::energy_delay},
      {"resident_speedup", &Model::resident_speedup}};
  const Classifier& classifier = ((*model).*questions.at(question)).value();
  for (std::string line; std::getline(std::cin, line);) {
    Inputs inputs;
    std::istringstream numbers(line);
    for (double number = 0; numbers >> number;) inputs.push_back(static_cast<float>(number));
    std::cout << classifier.by_tree(inputs) << ',' << classifier.by_forest(inputs) << '\n';
  }
}
