#pragma once

#include <string>
#include <string_view>

namespace sylar::test {

/// A new, empty directory that is removed with all it holds. Failures throw.
class TempDir {
public:
    TempDir();
    ~TempDir();
    TempDir(const TempDir&) = delete;
    TempDir& operator=(const TempDir&) = delete;

    const std::string& path() const { return m_path; }
    std::string path(const std::string& name) const { return m_path + "/" + name; }

    /// Creates or replaces a file, making the folders in `name`, and returns its path.
    std::string write(const std::string& name, std::string_view content) const;

    /// The content of a file here; empty if there is none.
    std::string read(const std::string& name) const;

private:
    std::string m_path;
};

/// The content of any file, one in /proc too; empty if there is none.
std::string ReadFile(const std::string& path);

}  // namespace sylar::test
