#include <pybind11/pybind11.h>

#include "service.h"

namespace py = pybind11;
using nexa::native::Mailbox;
using nexa::native::Service;

namespace {

py::list take_notes(Mailbox& mailbox) {
  py::list notes;
  for (const auto& [channel, note] : mailbox.take()) notes.append(py::make_tuple(channel, py::bytes{note}));
  return notes;
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  module.attr("VERSION") = NEXA_VERSION;
  py::class_<Mailbox, std::shared_ptr<Mailbox>>(module, "Mailbox")
      .def(py::init<>())
      .def("fileno", &Mailbox::descriptor)
      .def("take", take_notes);
  py::class_<Service>(module, "Service")
      .def(py::init<>())
      .def("open", &Service::open)
      .def("tell", &Service::tell)
      .def("close", &Service::close)
      .def("abandon", [](py::handle self) { self.inc_ref(); });
}
