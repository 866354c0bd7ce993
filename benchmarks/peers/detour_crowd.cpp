// Times DetourCrowd with avoidance on. Reads a mesh; "agents steps dt radius speed"; then "x y goal_x goal_y" rows.
// Prints a row a step: its microseconds, and then every agent's x and y.
#include <recastnavigation/DetourCrowd.h>

#include "cpu_time.h"
#include "detour_mesh.h"

int main() {
  dtNavMesh mesh;
  int count, steps;
  float dt, radius, speed;
  if (!read_mesh(stdin, mesh) || scanf("%d %d %f %f %f", &count, &steps, &dt, &radius, &speed) != 5) return 2;
  dtCrowd crowd;
  if (!crowd.init(count, radius, &mesh)) return 3;

  // What Recast's demo starts with: its "high" sampling of velocities, and its ranges and flags.
  dtObstacleAvoidanceParams sampling = *crowd.getObstacleAvoidanceParams(0);
  sampling.velBias = 0.5f;
  sampling.adaptiveDivs = 7;
  sampling.adaptiveRings = sampling.adaptiveDepth = 3;
  crowd.setObstacleAvoidanceParams(0, &sampling);
  // And its "low" one, the cheapest that it offers.
  sampling.adaptiveDivs = 5;
  sampling.adaptiveRings = 2;
  sampling.adaptiveDepth = 1;
  crowd.setObstacleAvoidanceParams(1, &sampling);
  int quality;
  if (scanf("%d", &quality) != 1) return 2;

  dtCrowdAgentParams params{};
  params.radius = radius;
  params.height = 2;
  params.maxAcceleration = 8;
  params.maxSpeed = speed;
  params.collisionQueryRange = 12 * radius;
  params.pathOptimizationRange = 30 * radius;
  params.obstacleAvoidanceType = quality;
  params.updateFlags =
      DT_CROWD_ANTICIPATE_TURNS | DT_CROWD_OPTIMIZE_VIS | DT_CROWD_OPTIMIZE_TOPO | DT_CROWD_OBSTACLE_AVOIDANCE;
  for (int i = 0; i < count; i++) {
    float start[3] = {}, goal[3] = {}, nearest[3];
    if (scanf("%f %f %f %f", start, start + 2, goal, goal + 2) != 4) return 2;
    dtPolyRef polygon;
    crowd.getNavMeshQuery()->findNearestPoly(goal, crowd.getQueryExtents(), crowd.getFilter(0), &polygon, nearest);
    crowd.requestMoveTarget(crowd.addAgent(start, &params), polygon, nearest);
  }
  for (int step = 0; step < steps; step++) {
    double began = microseconds();
    crowd.update(dt, nullptr);
    printf("%f", microseconds() - began);
    for (int i = 0; i < count; i++) printf(" %.3f %.3f", crowd.getAgent(i)->npos[0], crowd.getAgent(i)->npos[2]);
    printf("\n");
  }
}
