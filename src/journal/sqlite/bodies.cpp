#include "journal/sqlite/bodies.h"

#include <array>

namespace nexa::journal::sqlite {

void Bodies::write(Kind kind, std::int64_t number, Encoder& body) {
  const std::int64_t place = place_of(kind, number);
  database_.run("INSERT OR REPLACE INTO nexa_bodies VALUES (?, ?)", place, body.seal(place));
}

void Bodies::erase(Kind kind, std::int64_t number) {
  database_.run("DELETE FROM nexa_bodies WHERE place = ?", place_of(kind, number));
}

bool Bodies::has(Kind kind, std::int64_t number) {
  return database_.query("SELECT 1 FROM nexa_bodies WHERE place = ?", place_of(kind, number)).next();
}

std::int64_t Bodies::place_of(Kind kind, std::int64_t number) {
  constexpr std::int64_t places_for_each_number = 8;
  return (number * places_for_each_number) + static_cast<std::int64_t>(kind);
}

std::string_view Bodies::describe(Kind kind) {
  constexpr std::array descriptions = {"a run's origin", "a run's list of sources", "a source file",
                                       "a message to a run", "a record"};
  return descriptions.at(static_cast<std::size_t>(kind));
}

Query Bodies::select(Kind kind, std::int64_t number) {
  return database_.query("SELECT body FROM nexa_bodies WHERE place = ?", place_of(kind, number));
}

}  // namespace nexa::journal::sqlite
