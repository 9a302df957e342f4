#include "runtime/otlp/encoding.h"

#include <protozero/pbf_writer.hpp>

#include "support/overloaded.h"
#include "support/unicode.h"

namespace nexa::runtime::otlp {
namespace {

using protozero::pbf_tag_type;
using protozero::pbf_writer;

// The numbers of the fields, by message.
namespace request {
constexpr pbf_tag_type resource_spans = 1;
}
namespace resource_spans {
constexpr pbf_tag_type resource = 1, scope_spans = 2;
}
namespace resource {
constexpr pbf_tag_type attributes = 1;
}
namespace scope_spans {
constexpr pbf_tag_type scope = 1, spans = 2;
}
namespace scope {
constexpr pbf_tag_type name = 1, version = 2;
}
namespace span {
constexpr pbf_tag_type trace_id = 1, span_id = 2, parent_span_id = 4, name = 5, kind = 6, start = 7, end = 8,
                       attributes = 9, status = 15;
constexpr int internal_kind = 1, client_kind = 3;
}  // namespace span
namespace status {
constexpr pbf_tag_type message = 2, code = 3;
constexpr int error_code = 2;
}  // namespace status
namespace key_value {
constexpr pbf_tag_type key = 1, value = 2;
}
namespace any_value {
constexpr pbf_tag_type text = 1, integer = 3, real = 4;
}

std::string bytes_of(std::uint64_t number) {
  std::string bytes;
  for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(number >> shift);
  return bytes;
}

void add_attributes(pbf_writer& parent, pbf_tag_type field, const std::vector<run::Attribute>& attributes) {
  for (const auto& [key, value] : attributes) {
    pbf_writer pair{parent, field};
    pair.add_string(key_value::key, repair_utf8(key));
    pbf_writer any{pair, key_value::value};
    std::visit(
        Overloaded{[&](const std::string& text) { any.add_string(any_value::text, repair_utf8(text)); },
                   [&](std::int64_t integer) { any.add_int64(any_value::integer, integer); },
                   [&](double real) { any.add_double(any_value::real, real); }},
        value);
  }
}

void add_span(pbf_writer& parent, const run::EndedSpan& ended) {
  pbf_writer out{parent, scope_spans::spans};
  out.add_bytes(span::trace_id, bytes_of(ended.trace_id.first) + bytes_of(ended.trace_id.second));
  out.add_bytes(span::span_id, bytes_of(ended.id));
  if (ended.parent_id != 0) out.add_bytes(span::parent_span_id, bytes_of(ended.parent_id));
  out.add_string(span::name, repair_utf8(ended.name));
  out.add_enum(span::kind, ended.is_client ? span::client_kind : span::internal_kind);
  out.add_fixed64(span::start, static_cast<std::uint64_t>(ended.start_us) * 1000);
  out.add_fixed64(span::end, static_cast<std::uint64_t>(ended.end_us) * 1000);
  add_attributes(out, span::attributes, ended.attributes);
  if (ended.failure) {
    pbf_writer failure{out, span::status};
    failure.add_string(status::message, repair_utf8(*ended.failure));
    failure.add_enum(status::code, status::error_code);
  }
}

void add_scope(pbf_writer& parent) {
  pbf_writer out{parent, scope_spans::scope};
  out.add_string(scope::name, "nexa");
  out.add_string(scope::version, NEXA_VERSION);
}

void add_resource(pbf_writer& parent, const std::vector<run::Attribute>& attributes) {
  pbf_writer out{parent, resource_spans::resource};
  add_attributes(out, resource::attributes, attributes);
}

}  // namespace

std::string encode(std::span<const run::EndedSpan> spans, const std::vector<run::Attribute>& resource) {
  std::string bytes;
  {
    // A nested writer fills in its length when it is destroyed.
    pbf_writer whole{bytes};
    pbf_writer of_resource{whole, request::resource_spans};
    add_resource(of_resource, resource);
    pbf_writer of_scope{of_resource, resource_spans::scope_spans};
    add_scope(of_scope);
    for (const run::EndedSpan& ended : spans) add_span(of_scope, ended);
  }
  return bytes;
}

}  // namespace nexa::runtime::otlp
