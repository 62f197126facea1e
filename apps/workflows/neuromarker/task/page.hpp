#pragma once

// What the participant's browser runs. It draws and times; the server decides and saves.
namespace numerus::neuromarker {

[[nodiscard]] const char* task_page_html();
[[nodiscard]] const char* task_page_script();

}  // namespace numerus::neuromarker
