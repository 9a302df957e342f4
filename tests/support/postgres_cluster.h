#pragma once

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <stdexcept>
#include <string>

namespace nexa {

// This process's PostgreSQL cluster, which tests/e2e/postgres_cluster.py starts on first use and keeps.
class PostgresCluster {
 public:
  // The URL of an empty database. Starts the server if an earlier test left it stopped.
  static std::string new_database() { return ask("new_database"); }
  static void start() { ask("start"); }
  static void stop() { ask("stop"); }
  static void restart() { ask("restart"); }
  // Stops the server without a checkpoint: commits that were not synced may be lost.
  static void crash() { ask("crash"); }

 private:
  PostgresCluster() {
    std::array<int, 2> ends{};
    ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    std::string python = "python3";
    std::string script =
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("postgres_cluster.py");
    const std::array<char*, 3> words{python.data(), script.data(), nullptr};
    ::posix_spawnp(&keeper_, words[0], &actions, nullptr, words.data(), environ);
    ::posix_spawn_file_actions_destroy(&actions);
    ::close(ends[1]);
    socket_ = ends[0];
  }

  ~PostgresCluster() {
    ::shutdown(socket_, SHUT_WR);
    ::waitpid(keeper_, nullptr, 0);
  }

  static std::string ask(const std::string& method) {
    static const PostgresCluster cluster;
    const std::string line = method + "\n";
    ::send(cluster.socket_, line.data(), line.size(), MSG_NOSIGNAL);
    std::string answer;
    for (char next = 0; ::read(cluster.socket_, &next, 1) == 1; answer += next) {
      if (next == '\n') return answer;
    }
    throw std::runtime_error("the test cluster failed to " + method);
  }

  pid_t keeper_ = 0;
  int socket_ = -1;
};

}  // namespace nexa
