#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "run/task.h"
#include "syntax/templates/template.h"

namespace nexa::stdlib {

// Carries out a template's steps. It never waits: where it needs a partial, it stops and is given one.
class Renderer {
 public:
  // The data is a map or a struct. Each template must outlive the renderer.
  Renderer(run::Task& task, const templates::Template& root, Value data);

  // Goes on to the end, and gives null; or to a partial, and gives its name.
  const std::string* run();
  void enter_partial(const templates::Template& partial);
  const std::string& output() const { return output_; }

 private:
  struct Frame {
    const templates::Template* source = nullptr;
    std::size_t position = 0;
  };

  // One source of names: a loop, or else a map.
  struct Layer {
    // The list, or the map.
    Value value;
    // Null for a map.
    const std::string* variable = nullptr;
    std::size_t index = 0;
  };

  void take(const templates::Text& step);
  void take(const templates::Show& step);
  void take(const templates::Test& step);
  void take(const templates::Jump& step);
  void take(const templates::BeginLoop& step);
  void take(const templates::NextItem& step);
  void take(const templates::Partial& step);

  // Null if it leads nowhere.
  Value look_up(const templates::Path& path) const;
  Value look_up_root(const std::string& name) const;
  Value loop_fact(templates::LoopFact fact) const;
  void spend(std::size_t work);

  run::Task& task_;
  Frame frame_;
  std::vector<Frame> callers_;
  // Innermost last. Each frame has one, and then one for each loop that it is in.
  std::vector<Layer> layers_;
  const std::string* wanted_ = nullptr;
  std::size_t work_ = 0;
  std::string output_;
};

}  // namespace nexa::stdlib
