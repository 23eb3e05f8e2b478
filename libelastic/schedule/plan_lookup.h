#pragma once

#include <optional>
#include <string>
#include <vector>

#include "measure/costs.h"
#include "measure/plan_store.h"
#include "plan/search.h"

namespace elastic::schedule {

/// What a survey has found out about one stream.
struct Surveyed {
  measure::Costs costs;
  std::size_t cycle = 1;
  Terms terms;
};

/// One rivalry's dealings with the store of plans.
class PlanLookup {
 public:
  PlanLookup(measure::PlanStore& store, const driver::Gpu& gpu, plan::StoredPlan::Kind kind)
      : store_(store), gpu_(gpu), kind_(kind) {}

  /// Replaces the last question.
  void ask(std::vector<Surveyed>& tenants, bool is_complete);
  /// Returns whether the question has its answer, which may be that there is no record.
  bool is_answered();
  const std::optional<plan::StoredPlan>& record() const { return record_; }
  /// Names the kernels of the last question.
  const std::string& key() const { return question_->key; }

  /// Replaces the survey's estimates with the record's, by which its progress was measured.
  void restore(std::vector<Surveyed>& tenants) const;

  void learn(std::vector<Surveyed>& tenants, const plan::Contest& contest, const plan::SearchResult& verdict);

  /// The last question's plan no longer does what it did. Until `trust`, that question has no answer,
  /// unless plans are frozen and a complete survey asks it.
  void distrust();
  void trust() { distrusted_key_.clear(); }
  void forget_question();

 private:
  plan::StoredPlan sketch(std::vector<Surveyed>& tenants) const;

  measure::PlanStore& store_;
  const driver::Gpu& gpu_;
  plan::StoredPlan::Kind kind_;
  std::optional<measure::PlanStore::Question> question_;
  bool is_pending_ = false;
  std::optional<plan::StoredPlan> record_;
  std::string distrusted_key_;
};

}  // namespace elastic::schedule
