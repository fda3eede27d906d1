#include "tests/support/temp_dir.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

namespace sylar::test {

TempDir::TempDir() : m_path(std::filesystem::temp_directory_path() / "sylar-XXXXXX") {
    if (!mkdtemp(m_path.data())) throw std::system_error(errno, std::generic_category(), m_path);
}

TempDir::~TempDir() {
    std::error_code ignored;
    std::filesystem::remove_all(m_path, ignored);
}

std::string TempDir::write(const std::string& name, std::string_view content) const {
    const std::filesystem::path file = path(name);
    std::filesystem::create_directories(file.parent_path());
    std::ofstream out(file, std::ios::binary);
    if (!(out << content).flush()) throw std::system_error(errno, std::generic_category(), file);
    return file;
}

std::string TempDir::read(const std::string& name) const { return ReadFile(path(name)); }

std::string ReadFile(const std::string& path) {
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return std::move(content).str();
}

}  // namespace sylar::test
