my_tool: main.cpp
	$(CXX) -std=c++17 $(CXXFLAGS) -o $@ $< $$(pkg-config --cflags --libs numerus)
