// Times DetourCrowd on a tile cache, which is Detour's way to put up buildings.
// Reads "columns rows cell left bottom" and a row of 0s and 1s for each row of cells; "agents frames dt"; a row of
// "x y radius speed" for each agent; and then events, each "frame kind a b c d": an order to all to go to (a, b), a
// building on the box from (a, b) to (c, d), the removal of the oldest building, or an order to agent c alone.
// Prints a row a frame: its microseconds, and how many agents are moving.
#include <recastnavigation/DetourCrowd.h>
#include <recastnavigation/DetourNavMeshBuilder.h>
#include <recastnavigation/DetourTileCache.h>
#include <recastnavigation/DetourTileCacheBuilder.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <iostream>
#include <string>
#include <vector>

#include "cpu_time.h"

enum Kind { ORDER, BUILD, DEMOLISH, ORDER_ONE };
const int TILE = 64;

struct NoCompression : dtTileCacheCompressor {
  int maxCompressedSize(int size) override { return size; }
  dtStatus compress(const unsigned char* in, int size, unsigned char* out, int, int* written) override {
    memcpy(out, in, *written = size);
    return DT_SUCCESS;
  }
  dtStatus decompress(const unsigned char* in, int size, unsigned char* out, int room, int* written) override {
    return compress(in, std::min(size, room), out, room, written);
  }
};

struct AllWalkable : dtTileCacheMeshProcess {
  void process(dtNavMeshCreateParams* params, unsigned char* areas, unsigned short* flags) override {
    std::fill_n(areas, params->polyCount, 0);
    std::fill_n(flags, params->polyCount, 1);
  }
};

bool add_tile(dtTileCache& cache, dtNavMesh& mesh, const std::vector<std::string>& grid, int tx, int ty) {
  auto is_floor = [&](int x, int y) {
    x += tx * TILE, y += ty * TILE;
    return y >= 0 && y < (int)grid.size() && x >= 0 && x < (int)grid[y].size() && grid[y][x] == '1';
  };
  const int dx[] = {-1, 0, 1, 0}, dy[] = {0, 1, 0, -1};
  std::vector<unsigned char> heights(TILE * TILE), areas(heights), links(heights);
  for (int y = 0; y < TILE; y++)
    for (int x = 0; x < TILE; x++) {
      if (!is_floor(x, y)) continue;
      areas[y * TILE + x] = DT_TILECACHE_WALKABLE_AREA;
      for (int d = 0; d < 4; d++) {
        int u = x + dx[d], v = y + dy[d];
        bool is_portal = u < 0 || v < 0 || u == TILE || v == TILE;
        if (is_floor(u, v)) links[y * TILE + x] |= 1 << (d + 4 * is_portal);
      }
    }
  const dtTileCacheParams& params = *cache.getParams();
  dtTileCacheLayerHeader header{DT_TILECACHE_MAGIC, DT_TILECACHE_VERSION, tx, ty};
  header.bmin[0] = params.orig[0] + tx * TILE * params.cs, header.bmax[0] = header.bmin[0] + TILE * params.cs;
  header.bmin[2] = params.orig[2] + ty * TILE * params.cs, header.bmax[2] = header.bmin[2] + TILE * params.cs;
  header.bmax[1] = 1;
  header.width = header.height = TILE;
  header.maxx = header.maxy = TILE - 1;
  unsigned char* data;
  int size;
  return dtStatusSucceed(dtBuildTileCacheLayer(cache.getCompressor(), &header, heights.data(), areas.data(),
                                               links.data(), &data, &size)) &&
         dtStatusSucceed(cache.addTile(data, size, DT_COMPRESSEDTILE_FREE_DATA, nullptr)) &&
         dtStatusSucceed(cache.buildNavMeshTilesAt(tx, ty, &mesh));
}

int main() {
  int columns, rows, count, frames;
  float dt;
  dtTileCacheParams params{};
  std::cin >> columns >> rows >> params.cs >> params.orig[0] >> params.orig[2];
  std::vector<std::string> grid(rows);
  for (auto& row : grid) std::cin >> row;
  params.ch = params.walkableClimb = params.walkableRadius = params.cs;
  params.width = params.height = TILE;
  params.walkableHeight = 2;
  params.maxSimplificationError = 1.3f;
  params.maxTiles = 1024;
  params.maxObstacles = 128;
  dtNavMeshParams layout{{params.orig[0], 0, params.orig[2]}, TILE * params.cs, TILE * params.cs, 1024, 4096};
  NoCompression compressor;
  AllWalkable process;
  dtTileCacheAlloc memory;
  dtTileCache cache;
  dtNavMesh mesh;
  if (dtStatusFailed(cache.init(&params, &memory, &compressor, &process)) || dtStatusFailed(mesh.init(&layout))) return 2;
  for (int ty = 0; ty * TILE < rows; ty++)
    for (int tx = 0; tx * TILE < columns; tx++)
      if (!add_tile(cache, mesh, grid, tx, ty)) return 3;

  std::cin >> count >> frames >> dt;
  dtCrowd crowd;
  if (!crowd.init(count, 2, &mesh)) return 4;
  dtObstacleAvoidanceParams sampling = *crowd.getObstacleAvoidanceParams(0);  // as in detour_crowd.cpp
  sampling.velBias = 0.5f;
  sampling.adaptiveDivs = 7;
  sampling.adaptiveRings = sampling.adaptiveDepth = 3;
  crowd.setObstacleAvoidanceParams(0, &sampling);
  for (int i = 0; i < count; i++) {
    dtCrowdAgentParams agent{};
    float start[3] = {};
    std::cin >> start[0] >> start[2] >> agent.radius >> agent.maxSpeed;
    agent.height = 2;
    agent.maxAcceleration = 8;
    agent.collisionQueryRange = 12 * agent.radius;
    agent.pathOptimizationRange = 30 * agent.radius;
    agent.updateFlags =
        DT_CROWD_ANTICIPATE_TURNS | DT_CROWD_OPTIMIZE_VIS | DT_CROWD_OPTIMIZE_TOPO | DT_CROWD_OBSTACLE_AVOIDANCE;
    crowd.addAgent(start, &agent);
  }

  struct Event {
    float frame, kind, low[3], high[3];
  };
  std::deque<Event> events;
  for (Event e{0, 0, {0, -1, 0}, {0, 2, 0}}; std::cin >> e.frame >> e.kind >> e.low[0] >> e.low[2] >> e.high[0] >> e.high[2];)
    events.push_back(e);
  std::deque<dtObstacleRef> buildings;
  for (int frame = 0; frame < frames; frame++) {
    double began = microseconds();
    for (; !events.empty() && events.front().frame == frame; events.pop_front()) {
      Event& e = events.front();
      if (e.kind == BUILD) {
        cache.addBoxObstacle(e.low, e.high, &buildings.emplace_back());
      } else if (e.kind == DEMOLISH) {
        cache.removeObstacle(buildings.front());
        buildings.pop_front();
      } else {
        dtPolyRef polygon;
        float goal[3];
        crowd.getNavMeshQuery()->findNearestPoly(e.low, crowd.getQueryExtents(), crowd.getFilter(0), &polygon, goal);
        int first = e.kind == ORDER ? 0 : e.high[0], end = e.kind == ORDER ? count : first + 1;
        for (int i = first; i < end; i++) crowd.requestMoveTarget(i, polygon, goal);
      }
    }
    cache.update(dt, &mesh);
    crowd.update(dt, nullptr);
    double spent = microseconds() - began;
    int moving = 0;
    for (int i = 0; i < count; i++) moving += std::hypot(crowd.getAgent(i)->vel[0], crowd.getAgent(i)->vel[2]) > 0.5f;
    printf("%f %d\n", spent, moving);
  }
}
