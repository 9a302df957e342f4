#include "io/line_editor.h"

#include <histedit.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <clocale>
#include <cstdio>
#include <cwchar>
#include <memory>
#include <system_error>
#include <thread>
#include <utility>

#include "io/files.h"
#include "io/line_view.h"
#include "io/shared_library.h"
#include "support/unicode.h"

namespace nexa::io {
namespace {

constexpr std::size_t usual_columns = 80;

// clang-format off
#define NEXA_EDIT_FUNCTIONS(X) \
  X(el_init_fd) X(el_end) X(el_wset) X(el_wget) X(el_wgets) X(el_wline) \
  X(history_winit) X(history_wend) X(history_w)
// clang-format on

struct Library {
#define NEXA_DECLARE(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses): a declarator
  NEXA_EDIT_FUNCTIONS(NEXA_DECLARE)
#undef NEXA_DECLARE
};

// With the libraries that it needs, libedit would slow every start.
std::optional<Library> load() {
  SharedLibrary shared{"libedit.so.2"};
  Library functions{};
#define NEXA_FIND(name) functions.name = shared.find<decltype(name)>(#name);
  NEXA_EDIT_FUNCTIONS(NEXA_FIND)
#undef NEXA_FIND
  if (!shared.failure().empty()) return std::nullopt;
  return functions;
}

const std::optional<Library>& library() {
  static const std::optional<Library> functions = load();
  return functions;
}

std::wstring widen(const std::string& bytes) {
  const std::string text = repair_utf8(bytes);
  std::wstring wide;
  for (std::size_t offset = 0; offset < text.size();)
    wide += static_cast<wchar_t>(next_code_point(text, offset));
  return wide;
}

Descriptor make_event() {
  Descriptor event{::eventfd(0, EFD_CLOEXEC)};
  if (!event) throw std::system_error{errno, std::generic_category(), "cannot edit a line"};
  return event;
}

// libedit blocks, also in the middle of a key's escape sequence, so it has a thread to itself.
class Editing final : public Activity {
 public:
  Editing(EventLoop& loop, LineToEdit line, std::function<void(std::optional<std::string>)> done)
      : line_{std::move(line)}, prompt_{widen(line_.prompt)} {
    watch_ = loop.watch(finished_.get(), {.read = true}, [this, done = std::move(done)](Readiness) {
      if (eventfd_t count = 0; ::eventfd_read(finished_.get(), &count) != 0) return;
      thread_.join();
      done(std::move(result_));
    });
    thread_ = std::thread{[this] {
      edit();
      ::eventfd_write(finished_.get(), 1);
    }};
  }

  ~Editing() override {
    ::eventfd_write(abandoned_.get(), 1);
    if (thread_.joinable()) thread_.join();
  }

 private:
  using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  void edit() {
    // libedit sets the terminal's modes through the descriptors, and draws to the stream.
    const Stream nowhere{std::fopen("/dev/null", "r+e"), std::fclose};
    if (!nowhere) return;
    // Programs read UTF-8 whatever the locale, and libedit asks this one which characters can be typed.
    const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const locale_t previous = ::uselocale(utf8);
    const Library& libedit = library().value();
    if (EditLine* editor = libedit.el_init_fd("nexa", nowhere.get(), nowhere.get(), nowhere.get(),
                                              line_.input, line_.output, line_.output)) {
      HistoryW* history = recall();
      libedit.el_wset(editor, EL_CLIENTDATA, this);
      libedit.el_wset(editor, EL_GETCFN, &Editing::next_key);
      libedit.el_wset(editor, EL_EDITOR, L"emacs");
      libedit.el_wset(editor, EL_BIND, L"^W", L"ed-delete-prev-word", nullptr);
      libedit.el_wset(editor, EL_BIND, L"\\e[3~", L"ed-delete-next-char", nullptr);
      libedit.el_wset(editor, EL_HIST, libedit.history_w, history);
      int count = 0;
      if (const wchar_t* typed = libedit.el_wgets(editor, &count); typed != nullptr && count > 0) keep(typed);
      if (!result_) draw({}, 0);
      libedit.el_end(editor);
      libedit.history_wend(history);
    }
    ::uselocale(previous);
    if (utf8 != nullptr) ::freelocale(utf8);
  }

  HistoryW* recall() const {
    const Library& libedit = library().value();
    HistoryW* history = libedit.history_winit();
    HistEventW event{};
    libedit.history_w(history, &event, H_SETSIZE, static_cast<int>(line_.history.size()) + 1);
    for (const std::string& line : line_.history)
      libedit.history_w(history, &event, H_ENTER, widen(line).c_str());
    return history;
  }

  void keep(std::wstring_view typed) {
    if (typed.ends_with(L'\n')) typed.remove_suffix(1);
    draw(typed, typed.size(), "\r\n");
    std::string& line = result_.emplace();
    for (const wchar_t character : typed) append_code_point(line, static_cast<char32_t>(character));
  }

  static Editing& of(EditLine* editor) {
    void* self = nullptr;
    library().value().el_wget(editor, EL_CLIENTDATA, &self);
    return *static_cast<Editing*>(self);
  }

  void draw(std::wstring_view text, std::size_t cursor, std::string_view ending = {}) {
    winsize size{};
    ::ioctl(line_.output, TIOCGWINSZ, &size);
    const std::string drawn = view_.redraw(prompt_ + std::wstring{text}, prompt_.size() + cursor,
                                           size.ws_col > 0 ? size.ws_col : usual_columns);
    // A terminal that has gone ends the input too.
    static_cast<void>(write_all(line_.output, drawn + std::string{ending}));
  }

  // Not in the middle of pasted text, which would be drawn once for each character.
  void draw_if_idle(EditLine* editor) {
    pollfd input{.fd = line_.input, .events = POLLIN};
    if (::poll(&input, 1, 0) > 0) return;
    const LineInfoW& line = *library().value().el_wline(editor);
    draw({line.buffer, line.lastchar}, static_cast<std::size_t>(line.cursor - line.buffer));
  }

  // Gives 0 at the end. It takes one byte at a time, so that what is typed ahead stays for the next reader.
  static int next_key(EditLine* editor, wchar_t* key) {
    of(editor).draw_if_idle(editor);
    std::mbstate_t state{};
    while (const std::optional<char> byte = of(editor).next_byte()) {
      const std::size_t size = std::mbrtowc(key, &*byte, 1, &state);
      if (size <= 1) return 1;
      if (size == static_cast<std::size_t>(-1)) state = {};
    }
    *key = L'\0';
    return 0;
  }

  std::optional<char> next_byte() const {
    std::array<pollfd, 2> watched{
        {{.fd = abandoned_.get(), .events = POLLIN}, {.fd = line_.input, .events = POLLIN}}};
    while (true) {
      const bool is_ready = ::poll(watched.data(), watched.size(), -1) > 0;
      if (is_ready && watched[0].revents != 0) return std::nullopt;
      char byte = 0;
      const ssize_t count = is_ready ? ::read(line_.input, &byte, 1) : -1;
      if (count == 1) return byte;
      if (count == 0 || (errno != EINTR && errno != EAGAIN)) return std::nullopt;
    }
  }

  LineToEdit line_;
  std::wstring prompt_;
  // Both are the thread's, until it is joined.
  LineView view_;
  std::optional<std::string> result_;
  Descriptor abandoned_ = make_event();
  Descriptor finished_ = make_event();
  std::unique_ptr<Watch> watch_;
  std::thread thread_;
};

}  // namespace

bool can_edit_lines() {
  return library().has_value();
}

Pending edit_line(EventLoop& loop, LineToEdit line, std::function<void(std::optional<std::string>)> done) {
  return std::make_unique<Editing>(loop, std::move(line), std::move(done));
}

}  // namespace nexa::io
