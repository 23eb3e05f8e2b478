#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tests/support/fake_driver/entry.h"
#include "tests/support/fake_driver/record.h"

namespace fake {

/// The live objects of one type, which names its `Handle` and its `kKind`. The handle that ended last is the next to be
/// given out, so that whoever remembers one for too long soon holds another object's.
template <class Object>
class Handles {
 public:
  using Handle = typename Object::Handle;

  Object& add() {
    if (free_.empty()) {
      free_.push_back(objects_.size());
      objects_.emplace_back();
    }
    const std::size_t index = free_.back();
    free_.pop_back();
    objects_[index] = std::make_unique<Object>();
    // NOLINTNEXTLINE(performance-no-int-to-ptr): handles are opaque.
    objects_[index]->handle = reinterpret_cast<Handle>(first_ + index * kStride);
    return *objects_[index];
  }

  bool was_given_out(const void* handle) const { return index_of(handle) < objects_.size(); }
  Object* find(const void* handle) { return was_given_out(handle) ? objects_[index_of(handle)].get() : nullptr; }

  Object& at(const void* handle) {
    require(was_given_out(handle), CUDA_ERROR_INVALID_HANDLE);
    if (find(handle) == nullptr) crash(std::string("use after the end of a ") + Object::kKind);
    return *find(handle);
  }

  void remove(const void* handle) {
    const std::size_t index = index_of(at(handle).handle);
    objects_[index].reset();
    free_.push_back(index);
  }

  template <class Predicate>
  std::vector<Object*> where(const Predicate& is_wanted) {
    std::vector<Object*> found;
    for (const std::unique_ptr<Object>& object : objects_) {
      if (object && is_wanted(*object)) found.push_back(object.get());
    }
    return found;
  }

  template <class Predicate>
  void remove_if(const Predicate& has_ended) {
    const std::vector<Object*> ended = where(has_ended);
    for (auto object = ended.rbegin(); object != ended.rend(); ++object) remove((*object)->handle);
  }

 private:
  static constexpr std::uintptr_t kStride = 64;

  std::size_t index_of(const void* handle) const {
    return (reinterpret_cast<std::uintptr_t>(handle) - first_) / kStride;
  }

  /// Each type has a range of its own.
  const std::uintptr_t first_ = reinterpret_cast<std::uintptr_t>(this) << 24;
  std::vector<std::unique_ptr<Object>> objects_;
  std::vector<std::size_t> free_;
};

template <class Object>
Handles<Object>& all() {
  return forever<Handles<Object>>();
}

}  // namespace fake
