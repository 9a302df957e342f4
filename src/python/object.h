#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "python/worker.h"
#include "value/objects.h"

namespace nexa::python {

// A block whose top-level `import`, `def` and `class` statements can run again in a new worker.
struct Origin {
  std::uint64_t number = 0;
  std::string source;
  // The variables that those statements read, as they were when the block ended.
  Value variables = make_map();
};

// An object in a worker, which may since have died.
class ForeignObject final : public Handle {
 public:
  // `description` is what the worker said of it. `worker` is the one that runs now, if any.
  ForeignObject(const Value& description, const std::shared_ptr<Worker>& worker, bool is_confined);
  ~ForeignObject() override;

  std::string_view type_name() const override { return "python"; }
  std::string display() const override { return fmt::format("<python {}>", class_name_); }
  bool is_true() const override { return is_true_; }
  bool is_foreign() const override { return true; }

  std::int64_t number() const { return number_; }
  // False after a resume, and once its worker has died.
  bool is_held() const;
  bool is_confined() const { return is_confined_; }
  void flip_truth() { is_true_ = !is_true_; }
  // For messages, as in "`conn` (a Python Connection)".
  std::string describe() const;

  // The variable that a block first bound it to, if any.
  std::string name;
  // Null unless it is a definition.
  std::shared_ptr<const Origin> origin;
  // Those of the origin's variables that it reads.
  std::vector<std::string> needs;

 private:
  std::string class_name_;
  std::int64_t number_;
  bool is_true_;
  bool is_confined_;
  std::weak_ptr<Worker> worker_;
};

}  // namespace nexa::python
