#pragma once

#include <memory>

#include "config/configuration.h"
#include "io/http.h"
#include "run/trace.h"

namespace nexa::runtime::otlp {

// Sends spans in batches over OTLP/HTTP, as the `OTEL_` variables say; null if they name no endpoint. No run
// waits for it. Destroying it turns the loop until the rest is sent, so do that outside the loop.
std::unique_ptr<run::SpanSink> make_exporter(const config::Environment& environment, io::Loop& loop,
                                             io::HttpClient& http);

}  // namespace nexa::runtime::otlp
