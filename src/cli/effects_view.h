#pragma once

#include <string>
#include <vector>

#include "check/effects/listing.h"
#include "cli/terminal.h"
#include "value/objects.h"

// What `nexa check --effects` prints.
namespace nexa::cli {

std::string render_effects(const std::vector<EffectsOf>& listing, const SourceSet& sources, Palette palette);

// `[{kind, name, location, writes: [{name, location, path, recovery, reconcile, approval}]}]`
Value effects_as_json(const std::vector<EffectsOf>& listing, const SourceSet& sources);

}  // namespace nexa::cli
