// `completion`. The scripts know no command: at each key press they ask `nexa completion SHELL -- WORDS...`,
// which prints Completion::paths on a line, and then each candidate and its description with a tab between.

#include <algorithm>

#include "cli/command.h"
#include "cli/completion.h"
#include "cli/format.h"
#include "cli/session.h"
#include "support/unicode.h"

namespace nexa::cli {
namespace {

constexpr std::string_view bash_script = R"sh(_nexa() {
  local line=${COMP_LINE:0:COMP_POINT} words paths word _
  # Bash's own words are also split at = and :, so the line is split here.
  read -a words <<<"${line}."
  words[-1]=${words[-1]%.}
  # It replaces only what follows the last of those.
  local typed=${words[-1]} kept
  kept=${typed%"${typed##*[=:]}"}
  COMPREPLY=()
  {
    read -r paths
    while IFS=$'\t' read -r word _; do COMPREPLY+=("$(printf %q "${word#"$kept"}")"); done
  } < <("${1/#\~/$HOME}" completion bash -- "${words[@]:1}" 2>/dev/null)
  [[ -n $paths ]] || return 0
  compopt -o filenames 2>/dev/null
  typed=${typed#"$kept"}
  typed=${typed#[\"\']}
  mapfile -t COMPREPLY < <(
    compgen -d -- "$typed"
    [[ $paths == / ]] || compgen -f -X "!*$paths" -- "$typed"
  )
}
complete -F _nexa nexa
)sh";

constexpr std::string_view zsh_script = R"sh(#compdef nexa
_nexa() {
  local -a lines candidates
  local line
  lines=("${(@f)$(${(Q)words[1]} completion zsh -- "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
  if [[ -n $lines[1] ]]; then
    compset -P '--*='
    if [[ $lines[1] == / ]]; then _files -/; else _files -g "*$lines[1](-.)"; fi
    return
  fi
  for line in "${(@)lines[2,-1]}"; do
    candidates+=("${${${line%%$'\t'*}//\\/\\\\}//:/\\:}${${line#*$'\t'}:+:${line#*$'\t'}}")
  done
  _describe nexa candidates
}
if [[ $funcstack[1] == _nexa ]]; then _nexa "$@"; else compdef _nexa nexa; fi
)sh";

constexpr std::string_view fish_script = R"sh(function __nexa_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l plain (string unescape -- "$typed")
    set -l lines ($words[1] completion fish -- $words[2..] "$plain" 2>/dev/null)
    if test -z "$lines[1]"
        string join \n -- $lines[2..]
        return
    end
    set -l kept (string match -r -- '^--[^=]*=' "$typed")
    set -l ending (string replace -- / '' "$lines[1]")
    for path in (__fish_complete_path (string replace -r -- '^--[^=]*=' '' "$plain") | string replace -r '\t.*' '')
        if string match -q -- '*/' $path; or begin; test -n "$ending"; and string match -q -- "*$ending" $path; end
            printf '%s\n' "$kept$path"
        end
    end
end
complete -c nexa -f -a '(__nexa_complete)'
)sh";

struct CompletionOptions {
  std::string shell;
  std::vector<std::string> words;

  void declare(Grammar& grammar) {
    grammar.add("SHELL", shell, "The shell to print a script for").one_of({"bash", "fish", "zsh"}).required();
    grammar.add("WORDS", words, "For that script: after `--`, the line to complete");
  }
};

int completion_command(Session& session, const CompletionOptions& options) {
  // As they were typed: the parser takes a word such as `[a,b]` apart.
  const std::vector<std::string>& line = session.options.words;
  const auto mark = std::ranges::find(line, "--");
  if (line.end() - mark < 2) {
    if (!options.words.empty()) runtime::refuse("`nexa completion` takes one shell");
    const std::string_view other_script = options.shell == "zsh" ? zsh_script : fish_script;
    session.terminal.print(options.shell == "bash" ? bash_script : other_script);
    return exit_codes::success;
  }
  const Completion completion = complete({mark + 1, line.end()});
  std::string answer = completion.paths + "\n";
  constexpr std::size_t widest_description = 100;
  for (const auto& [word, description] : completion.candidates)
    answer += fmt::format("{}\t{}\n", word, one_line(repair_utf8(description), widest_description));
  session.terminal.print(answer);
  return exit_codes::success;
}

}  // namespace

Commands completion_commands() {
  static constexpr std::array commands{
      command<CompletionOptions, completion_command>(
          "completion", "Print a shell's script for Tab completion", "nexa completion bash > nexa.bash"),
  };
  return commands;
}

}  // namespace nexa::cli
