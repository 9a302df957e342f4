#pragma once

#include <span>
#include <string>
#include <vector>

#include "run/trace.h"

namespace nexa::runtime::otlp {

// An ExportTraceServiceRequest of opentelemetry-proto, in protobuf's wire format.
std::string encode(std::span<const run::EndedSpan> spans, const std::vector<run::Attribute>& resource);

}  // namespace nexa::runtime::otlp
