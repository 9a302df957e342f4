#include "io/post_box.h"

#include <sys/eventfd.h>

#include <cerrno>
#include <system_error>

namespace nexa::io {

Bell::Bell() : descriptor_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)} {
  if (descriptor_.get() < 0) throw std::system_error{errno, std::generic_category(), "eventfd"};
}

void Bell::ring() const {
  ::eventfd_write(descriptor(), 1);
}

void Bell::silence() const {
  eventfd_t rings = 0;
  ::eventfd_read(descriptor(), &rings);
}

PostBox::PostBox(EventLoop& loop)
    : watch_{loop.watch(callbacks_.descriptor(), {.read = true}, [this](Readiness) {
        for (const Callback& callback : callbacks_.take()) callback();
      })} {}

}  // namespace nexa::io
